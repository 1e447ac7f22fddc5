' What the ribbon's modules share.
Option Explicit
Option Private Module

Public Const BOX_TITLE As String = "chinchilla-xl"

Public Sub Tell(ByVal message As String)
    MsgBox message, vbInformation, BOX_TITLE
End Sub

' Enter means no.
Public Function Agrees(ByVal question As String) As Boolean
    Agrees = MsgBox(question, vbYesNo + vbQuestion + vbDefaultButton2, BOX_TITLE) = vbYes
End Function

' Excel reads text that a macro writes as if it were typed. The apostrophe keeps =A1 and 007 as text.
Public Function AsConstant(ByVal content As Variant) As Variant
    If VarType(content) <> vbString Then
        AsConstant = content
    ElseIf content <> "" Then
        AsConstant = "'" & content
    End If
End Function
